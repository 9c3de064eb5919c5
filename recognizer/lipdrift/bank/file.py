"""The bank's file: safetensors, with the format's version, a description and a checksum."""

import json
import operator
import os
from pathlib import Path
from typing import Any

import safetensors.numpy
from numpy.typing import NDArray

from lipdrift.bank.contents import Bank, fingerprint
from lipdrift.bank.migrations import FORMAT_VERSION, migrate
from lipdrift.confidence.calibration import Calibration, default_calibration
from lipdrift.confidence.pauses import Pauses
from lipdrift.errors import LipdriftError
from lipdrift.features.front_end import FrontEnd
from lipdrift.features.lip_model import LipModel
from lipdrift.files.atomic import write_atomically
from lipdrift.language.words import spell
from lipdrift.models.paced.networks import PacedNetworks
from lipdrift.models.paper import PaperNetworks
from lipdrift.models.protocol import Networks
from lipdrift.numeric.checks import finite

LARGEST_BANK = 256 * 2**20
BUNDLED_BANK = Path(__file__).parents[1] / "digits.bank"

_KEY = "lipdrift.bank"
_MALFORMED = (LookupError, TypeError, ValueError, OverflowError, RecursionError)
_MODELS: dict[str, type[Networks]] = {"paced": PacedNetworks, "paper": PaperNetworks}


def save_bank(bank: Bank, path: str | os.PathLike[str]) -> None:
    """Write a bank in one step, so that a reader sees the old file or the new one."""
    if not isinstance(bank, Bank):  # as when its arguments are in the order of save_measurements
        raise LipdriftError(f"save_bank takes a Bank and then a path, not a {type(bank).__name__}")
    description, tensors = bank.description(), bank.tensors()
    checksum = fingerprint(description, tensors)
    header = {"version": FORMAT_VERSION, "sha256": checksum, "bank": description}
    content = safetensors.numpy.save(tensors, {_KEY: json.dumps(header)})
    _check_size(len(content), path)
    _parse(content, f"what would be written to {path}")
    write_atomically(Path(path), content)


def load_bank(path: str | os.PathLike[str] | None = None) -> Bank:
    """Read a bank. With no path, read the bundled one, which knows the ten digits."""
    path = BUNDLED_BANK if path is None else Path(path)
    try:
        with path.open("rb") as file:
            _check_size(os.fstat(file.fileno()).st_size, path)
            content = file.read(LARGEST_BANK)
    except OSError as error:
        raise LipdriftError(f"cannot read the bank {path}: {error.strerror}") from error
    return _parse(content, path)


def _parse(content: bytes, path: str | Path) -> Bank:
    try:
        tensors = safetensors.numpy.load(content)
        # safetensors reads metadata only from a path, which a reload could swap under us.
        layout = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
        header = json.loads(layout["__metadata__"][_KEY])
        version = operator.index(header["version"])
        if version <= FORMAT_VERSION:
            if header["sha256"] != fingerprint(header["bank"], tensors):
                raise LipdriftError("its checksum is wrong")
            return _assemble(migrate(header["bank"], version), tensors)
    except (safetensors.SafetensorError, *_MALFORMED) as error:
        cause = f" ({error})" if isinstance(error, LipdriftError) else ""
        raise LipdriftError(
            f"{path} is damaged or is not a bank{cause}; copy it afresh or train it again"
        ) from error
    raise LipdriftError(
        f"{path} has the newer format {version}, and this lipdrift reads up to "
        f"{FORMAT_VERSION}; upgrade lipdrift"
    )


def _check_size(size: int, path: str | os.PathLike[str]) -> None:
    if size > LARGEST_BANK:
        raise LipdriftError(f"{path} is over the limit of {LARGEST_BANK >> 20} MiB for a bank")


def _assemble(description: dict[str, Any], tensors: dict[str, NDArray[Any]]) -> Bank:
    def part(name: str) -> dict[str, NDArray[Any]]:
        own = (key for key in tensors if key.startswith(f"{name}."))
        return {key.removeprefix(f"{name}."): tensors[key] for key in own}

    def share(name: str) -> float | None:
        return None if description[name] is None else float(description[name])

    front_end = FrontEnd(
        description["kind"],
        float(description["rate"]),
        tensors["front_end.origin"],
        tensors["front_end.projection"],
        float(description["memory"]),
        float(description["lead_in"]),
        LipModel.from_tensors(part("lip_model")) if part("lip_model") else None,
        bool(description.get("curved")),
    )
    networks = _MODELS[description["model"]].from_tensors(part("networks"), description)
    words, pauses = description["words"], description["pauses"]
    if words != [spell(word.encode().decode()) for word in map(str, words)]:
        raise LipdriftError("its words are not plain text")
    single, hands_free = (
        Calibration(**description[mode]) if description[mode] else default_calibration(networks)
        for mode in ("single", "hands_free")
    )
    return Bank(
        tuple(words),
        front_end,
        networks,
        int(description["margin"]),
        single,
        hands_free,
        threshold=float(description["threshold"]),
        sentence_threshold=share("sentence_threshold"),
        accuracy=share("accuracy"),
        credit=str(description["credit"]),
        columns=tuple(map(str, description["columns"])),
        held_out=description["held_out"],
        pauses=Pauses(*finite("the pauses", pauses, (2,)).tolist()) if pauses else None,
        heard=share("heard"),
        threshold_given=bool(description["threshold_given"]),
    )
