"""Running the Java programs in Kafka's jars."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from rig import paths
from rig.process import Command

# For short runs: start fast and spend no time on optimising compilation.
QUICK_START = ("-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")


def java(
    main_class: str,
    *arguments: str | Path,
    options: Sequence[str] = QUICK_START,
    log_level: str = "warn",
) -> Command:
    return [
        "java",
        *options,
        "-XX:-UsePerfData",
        f"-Dorg.slf4j.simpleLogger.defaultLogLevel={log_level}",
        "-cp",
        f"{paths.built(paths.KAFKA_JARS, 'kafka-jars')}/*",
        main_class,
        *arguments,
    ]


def write_properties(path: Path, properties: Mapping[str, object]) -> Path:
    path.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
    return path
