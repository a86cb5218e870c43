"""Joins the arena, tells where the mechas are, and greets each with a spark."""

import argparse
import contextlib
import os
import sys

from muster.v1 import calls_pb2

from link import Class, Link, RtiError


def follow(link: Link, count: int | None) -> None:
    """Prints a line for each mecha and second, or `count` lines in all."""
    mecha = Class(link.model["objects"], "Mecha")
    effect = Class(link.model["interactions"], "Effect")
    # `class` is a word of Python's, so it goes in a dictionary.
    link.call(publish_interaction_class={"class": effect.handle})
    link.call(
        subscribe_object_class_attributes={
            "class": mecha.handle,
            "attributes": [mecha.handles["Motion"]],
            "detail": calls_pb2.Detail(max_rate=1, current_values=True),
        }
    )

    names: dict[int, str] = {}
    greeted: set[int] = set()
    printed = 0
    for callback in link.callbacks():
        match callback.WhichOneof("kind"):
            case "discover_object_instance":
                found = callback.discover_object_instance
                names[found.object] = found.name
            case "reflect_attribute_values":
                update = callback.reflect_attribute_values
                if not (motion := mecha.read(update.values).get("Motion")):
                    continue
                east, up, south = motion["Position"]
                print(
                    f"{names[update.object]} is at {east:.0f} east, {south:.0f} south", flush=True
                )
                if update.object not in greeted:
                    greeted.add(update.object)
                    spark = effect.write(Kind="Spark", Position=[east, up + 10, south])
                    link.send(send_interaction={"class": effect.handle, "values": spark})
                printed += 1
                if printed == count:
                    return
            case "remove_object_instance":
                print(f"{names.pop(callback.remove_object_instance.object)} has left")
            case "announce_synchronization_point":
                label = callback.announce_synchronization_point.label
                link.send(synchronization_point_achieved={"label": label})


def main() -> None:
    """Joins as an observer, for whom no save and no synchronization point waits."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rti", default=os.environ.get("MUSTER_RTI", "127.0.0.1:15160"))
    parser.add_argument("--count", type=int, help="resign after this many positions")
    options = parser.parse_args()
    join = calls_pb2.JoinFederationExecution(
        federation=os.environ.get("MUSTER_FEDERATION", "arena"),
        name=os.environ.get("MUSTER_NAME", ""),
        federate_type="fan",
        role=calls_pb2.ROLE_OBSERVER,
    )
    try:
        with contextlib.closing(Link(options.rti, join)) as link:
            with contextlib.suppress(KeyboardInterrupt):
                follow(link, options.count)
            resign = calls_pb2.Resign(action=calls_pb2.RESIGN_ACTION_DELETE_OBJECTS)
            link.call(resign_federation_execution=resign)
    except RtiError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
