# Feeds a rig with Home Assistant's weather forecast and electricity prices.
# Paste each automation into automations.yaml, and change its `variables`.
# A topic is thermedge/v1/RIG/forecast/ANYTHING, where a simulated rig's name ends in -sim.

- id: thermedge_weather
  alias: thermedge weather
  variables:
    topic: thermedge/v1/room/forecast/weather
    weather: weather.forecast_home  # any that has an hourly forecast
  triggers:
    - { trigger: time_pattern, minutes: /30 }
  actions:
    - action: weather.get_forecasts
      target: { entity_id: "{{ weather }}" }
      data: { type: hourly }
      response_variable: result
    - action: mqtt.publish
      data:
        topic: "{{ topic }}"
        retain: true  # so that the rig has it after a restart
        payload: >-
          {% set hours = result[weather].forecast | selectattr('temperature', 'number') | list %}
          {% set degrees = hours | map(attribute='temperature') | list %}
          {% if state_attr(weather, 'temperature_unit') == '°F' %}
            {% set degrees = degrees | map('add', -32) | map('multiply', 5 / 9) | list %}
          {% endif %}
          {{ {'unix_s': hours | map(attribute='datetime') | map('as_timestamp') | list,
              'ambient': degrees} | to_json }}

# For a sensor whose attributes raw_today and raw_tomorrow list each period's `start` and `value`,
# as the Nord Pool integration in HACS does. Values must be for a kWh, in the rig's currency.
- id: thermedge_prices
  alias: thermedge prices
  variables:
    topic: thermedge/v1/room/forecast/prices
    prices: sensor.nordpool
  triggers:
    - { trigger: time_pattern, minutes: /30 }
  actions:
    - condition: "{{ has_value(prices) }}"
    - action: mqtt.publish
      data:
        topic: "{{ topic }}"
        retain: true
        payload: >-
          {% set periods = (state_attr(prices, 'raw_today') + (state_attr(prices, 'raw_tomorrow') or []))
             | selectattr('value', 'number') | list %}
          {{ {'unix_s': periods | map(attribute='start') | map('as_timestamp') | list,
              'price': periods | map(attribute='value') | list} | to_json }}
