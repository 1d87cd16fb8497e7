"""The web page: an ordinary MQTT subscriber that follows one rig or many."""
