"""Home Assistant's core with MQTT and what configuration.yaml names, under its own Python.

Each line of standard input is a service call, or null, and is answered with every entity's state.
"""

import asyncio
import json
import os
import sys

from homeassistant import bootstrap, config, config_entries, core, core_config, loader
from homeassistant.setup import async_setup_component


async def main(folder, host, port):
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.config.components.update({"http", "file_upload"})  # so that it listens on no port
    assert await async_setup_component(hass, "homeassistant", {})
    entry = config_entries.ConfigEntry(
        domain="mqtt",
        title="broker",
        data={"broker": host, "port": int(port), "protocol": "5"},
        options={},
        source="user",
        version=2,
        minor_version=1,
        unique_id=None,
        discovery_keys={},
        subentries_data=None,
    )
    await hass.config_entries.async_add(entry)
    configuration = await config.async_hass_config_yaml(hass)
    await core_config.async_process_ha_core_config(hass, configuration.pop("homeassistant", {}))
    for domain in configuration:
        assert await async_setup_component(hass, domain, configuration)
    await hass.async_start()
    while line := await asyncio.to_thread(sys.stdin.readline):
        if call := json.loads(line):
            await hass.services.async_call(*call, blocking=True)
        states = {s.entity_id: {"state": s.state, **s.attributes} for s in hass.states.async_all()}
        print(json.dumps(states, default=str), flush=True)
    os._exit(0)


asyncio.run(main(*sys.argv[1:]))
