"""What stands for a method's code in the key of its fits.

A revision is raised when scores change, and only then: tests/replay holds us to that. Revision 1 is left out
of a key, so a revision that is added later changes no key until it is raised.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ncem_bench.errors import InputError
from ncem_bench.experiment.config import Config
from ncem_bench.experiment.sources import OwnSource, content_hash, installed_versions, is_own, own_source
from ncem_bench.files import key_of
from ncem_bench.importing import import_object
from ncem_bench.report.provenance import estimator_paths, minor_version

# The code that all methods share. A change that affects only some data goes into `jobs.inputs_digest` instead.
PROTOCOL_REVISIONS = {
    "search": 1,  # validation rows, candidates and the refit, for every method
    "halving": 1,  # for the methods that train by epochs
    "adapter": 1,  # for estimators that are not ours
    "blend": 1,  # the calibration and the weights of any blend
    "torch": 1,  # the training loop of TorchClassifier
}


@dataclass(frozen=True)
class Code:
    identity: dict[str, Any]
    hashes: dict[str, str]  # of the files behind `identity`, by path
    source: OwnSource
    revised: bool  # a revision stands for its source

    @property
    def packages(self) -> list[str]:
        return sorted(top for top in self.source.imported if top != "ncem_bench" and not is_own(top))


def identify(config: Config, defaults: Config, name: str, method: dict[str, Any]) -> Code:
    """`method` is the resolved form of the definition `name`. This imports the user's own modules, and no other."""
    definition = config["method_definitions"][name]
    base = config["method_definitions"].get(definition.get("settings_from"), {})
    paths = sorted(set(estimator_paths(method)))
    own = list(filter(is_own, paths))
    for path in own:
        import_object(path)
    source = own_source(paths)
    revision = definition.get(
        "revision", base.get("revision") if set(paths) <= {*estimator_paths(base)} else None
    )

    ours = {path.rpartition(".")[2] for path in paths if path.startswith("ncem_bench.")}
    ours |= source.identifiers if "ncem_bench" in source.imported else set()
    applies = {
        "search": True,
        "halving": "first_rung" in method["options"],
        "adapter": bool(method["estimator"]) and not method["estimator"].startswith("ncem_bench."),
        "blend": "blend" in method,
        "torch": bool(ours & {"TorchClassifier", "CGMVAE"}),
    }
    revisions = {
        "revision": 1 if revision is None else revision,
        **{part: number for part, number in PROTOCOL_REVISIONS.items() if applies[part]},
        **{kind: number for kind, number in _class_revisions(defaults).items() if kind in ours},
    }
    identity: dict[str, Any] = {key: number for key, number in revisions.items() if number != 1}
    for top in {path.partition(".")[0] for path in paths if path not in own} - {"ncem_bench"}:
        identity[f"package {top}"] = " ".join(map(minor_version, installed_versions(top).values())) or None

    named = [*base.get("files", []), *definition.get("files", [])]
    for path in named:
        if not Path(path).exists():
            raise InputError(
                f"`files` names {path}, which does not exist. A relative path starts at {Path.cwd()}."
            )
    hashes = {path: content_hash(path) for path in named}
    if named:
        identity["files"] = key_of(list(hashes.values()))
    if own and revision is None:
        identity["source"] = source.hash()
        hashes |= {path: content_hash(path) for path in source.files.values()}
    return Code(identity, hashes, source, revision is not None)


def code_difference(now: dict[str, Any], then: dict[str, Any]) -> str:
    """Name what differs between two identities. A package that is not installed agrees with any version."""
    differing = [
        key
        for key in sorted({*now, *then})
        if now.get(key) != then.get(key) and not (key in now and now[key] is None)
    ]
    return ", ".join(differing)


def _class_revisions(defaults: Config) -> dict[str, int]:
    """A class of ours has the revision of its built-in method, under whatever name it is run."""
    return {
        definition["estimator"].rpartition(".")[2]: definition["revision"]
        for definition in defaults["method_definitions"].values()
        if definition.get("estimator", "").startswith("ncem_bench.")
    }
