"""The settings in which the versions of one name differ."""

import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from gcensor_core.base.config import flatten
from gcensor_core.base.errors import InputError
from gcensor_core.spec.spec import Spec
from gcensor_core.spec.stored import from_format_1
from gcensor_service.base.schemas import Params

NOT_OF_THE_MODEL = ("name", "dataset", "resources", "grid", "search", "seeds", "decision")


def settings_of(manifest: dict[str, Any]) -> Params:
    """A bundle's dotted settings, with its seed and its cut."""
    spec = from_format_1(manifest["spec"]) if manifest["format"] == 1 else manifest["spec"]
    with suppress(InputError):  # it may name a plugin that is not installed here
        spec = Spec.parse(spec).model_dump(mode="json")
    found = flatten({key: value for key, value in spec.items() if key not in NOT_OF_THE_MODEL})
    found["seed"] = spec["seeds"][0]
    if cut := manifest.get("cut"):
        found["decision.class"], found[f"decision.{cut['goal']}"] = cut["label"], cut["value"]
        found["decision.threshold"] = cut["threshold"]
    return found


def differences(versions: Sequence[Params]) -> list[Params]:
    """Each one's part of the settings that vary. A method's own vary only among its versions."""
    values: dict[str, list[str]] = defaultdict(list)
    known = [settings for settings in versions if settings]
    for settings in known:
        for key, value in settings.items():
            values[key].append(json.dumps(value))
    varying = {
        key
        for key, found in values.items()
        if len(set(found)) > 1 or (len(found) < len(known) and not key.startswith("method."))
    }
    if all(settings.get("trained_on") == settings.get("dataset") for settings in known):
        varying.discard("trained_on")  # it would only repeat `dataset`
    return [{key: own[key] for key in own if key in varying} for own in versions]
