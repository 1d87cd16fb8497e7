"""MQTT, Home Assistant and the dashboard."""
