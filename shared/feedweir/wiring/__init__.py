"""Chooses a back end and builds its Context. `registry` lists what each feature adds to the core."""

import os
from collections.abc import Mapping
from pathlib import Path

from feedweir.errors import InvalidInput
from feedweir.ports import Blobs
from feedweir.settings import Scope, read_environment, validate_settings
from feedweir.wiring.backend import Backend


def connect(store: str | os.PathLike[str] | None, stack: str | None, settings: Mapping[str, object]) -> Backend:
    """Open the named store or stack. If neither is named, use the environment's, or else the default store."""
    store, stack = named(store, stack)
    environment = read_environment(os.environ) | validate_settings(settings, Scope.ENVIRONMENT)
    # Each back end is imported only when it is used: boto3 takes longer to load than most commands take to run.
    if stack:
        from feedweir.backends.aws.stack import find_stack
        from feedweir.wiring.aws import AwsBackend

        resources, deployed = find_stack(stack)  # Its settings apply, so that a poll here is like one made there.
        return AwsBackend(resources, {**deployed, **environment}, stack=stack)
    from feedweir.wiring.embedded import EmbeddedBackend

    return EmbeddedBackend(folder_of(store), environment)


def named(store: str | os.PathLike[str] | None, stack: str | None) -> tuple[str | os.PathLike[str] | None, str | None]:
    """Return the store and the stack that the caller names, or else those that the environment names."""
    if not store and not stack:
        store, stack = os.environ.get("FEEDWEIR_STORE"), os.environ.get("FEEDWEIR_STACK")
    if store and stack:
        raise InvalidInput(f"both a store ({store}) and a stack ({stack}) are named; give one")
    return store, stack


def folder_of(store: str | os.PathLike[str] | None) -> Path:
    """Return the named store's folder, or the default store's."""
    from platformdirs import user_data_path

    return (Path(store).expanduser() if store else user_data_path("feedweir", appauthor=False)).absolute()


def open_blob_folder(folder: str | os.PathLike[str]) -> Blobs:
    """Open a folder of the user's as Blobs, whichever back end is in use."""
    from feedweir.backends.embedded.blobs import FileBlobs

    return FileBlobs(Path(folder).expanduser().absolute(), is_export=True)
