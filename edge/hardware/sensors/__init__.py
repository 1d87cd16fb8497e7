"""Each kind of sensor is one class: its table in the rig file, and how to read the chip."""

from edge.hardware.sensors.bme280 import Bme280
from edge.hardware.sensors.contacts import Contacts
from edge.hardware.sensors.ds18b20 import Ds18b20
from edge.hardware.sensors.max31855 import Max31855
from edge.hardware.sensors.max31856 import Max31856
from edge.hardware.sensors.max31865 import Max31865
from edge.hardware.sensors.mcp9600 import Mcp9600, Mcp9601
from edge.hardware.sensors.mcp9808 import Mcp9808
from edge.hardware.sensors.node import Node
from edge.hardware.sensors.ntc import Ntc
from edge.hardware.sensors.sensor import BadSample, I2cSensor, Role, Sensor, WiredSensor, input_pins
from edge.hardware.sensors.sht import Sht3x, Sht4x
from edge.hardware.sensors.spi import SpiSensor
from edge.hardware.sensors.switch import DrySwitch
from edge.hardware.sensors.tmp117 import Tmp117

__all__ = [
    "AnySensor",
    "BadSample",
    "Bme280",
    "Contacts",
    "DrySwitch",
    "Ds18b20",
    "I2cSensor",
    "Max31855",
    "Max31856",
    "Max31865",
    "Mcp9600",
    "Mcp9601",
    "Mcp9808",
    "Node",
    "Ntc",
    "Role",
    "Sensor",
    "Sht3x",
    "Sht4x",
    "SpiSensor",
    "Tmp117",
    "WiredSensor",
    "input_pins",
]

AnySensor = (
    Ds18b20
    | Tmp117
    | Mcp9808
    | Sht3x
    | Sht4x
    | Bme280
    | Ntc
    | Max31865
    | Max31855
    | Max31856
    | Mcp9600
    | Mcp9601
    | Contacts
    | DrySwitch
    | Node
)
