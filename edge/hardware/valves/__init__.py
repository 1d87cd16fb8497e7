"""Valves over MQTT. They have no timer, so they stay where they are when the link is lost."""
