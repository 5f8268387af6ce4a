"""The routes under /datasets."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, File, Path, Request, Response, UploadFile
from pydantic import ConfigDict, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from gcensor_core.base.errors import InputError
from gcensor_core.sources.catalog import BUILT_IN
from gcensor_core.sources.options import ReadOptions
from gcensor_core.sources.typed_tables import ROLES
from gcensor_service.api import examples
from gcensor_service.api.examples import shown
from gcensor_service.api.paging import Paged
from gcensor_service.api.services import Use
from gcensor_service.base.schemas import Dataset, Datasets, DatasetVersions
from gcensor_service.jobs.datasets import UploadedFiles

router = APIRouter(prefix="/datasets", tags=["datasets"])

Name = Annotated[str, Path(description="`name` or `name/version`.", examples=["accounts"])]
OptionalFile = UploadFile | SkipJsonSchema[None]  # plainly a file, so that /docs offers a picker


def _is_file(field: str) -> bool:
    return field.partition(".")[0] in ROLES


async def _files(request: Request) -> UploadedFiles:
    """From the form itself, since a field such as `nodes.user` can have any type in its name."""
    sent = (await request.form()).items()
    # A browser sends a file field that was left empty as a file without a name.
    return {
        field: (file.filename or field, file.file)
        for field, file in sent
        if _is_file(field) and not isinstance(file, str) and file.filename != ""
    }


async def _cleared(request: Request) -> set[str]:
    """The fields that were sent empty, which FastAPI takes for fields that were not sent."""
    return {field for field, value in (await request.form()).items() if value == ""}


def _start_blank(schema: dict[str, Any]) -> None:
    """Or /docs would fill each option with a made-up value, such as "string"."""
    for name in ReadOptions.model_fields:
        schema["properties"][name]["examples"] = [""]


class Upload(ReadOptions):
    """An option that is not sent is kept from the latest version. One sent empty is cleared."""

    model_config = ConfigDict(json_schema_extra=_start_blank)

    name: str = Field(examples=["accounts"])
    nodes: OptionalFile = None
    """A table with a row for each node. For several, send `nodes.user` and so on."""
    edges: OptionalFile = None
    """A table with a row for each edge. For several, send `edges.user:rates:item` and so on."""
    graph: OptionalFile = None
    """Instead of the two tables: GraphML, GML, GEXF or npz."""

    @model_validator(mode="before")
    @classmethod
    def _check_form(cls, form: dict[str, Any]) -> dict[str, Any]:
        if not form.get("name"):
            raise InputError("name", "Send a multipart form with the dataset's name and its files.")
        for field, value in form.items():
            if _is_file(field) and isinstance(value, str) and value:
                raise InputError(field, f"Send the file, not its name: curl -F {field}=@FILE.")
        return {field: value for field, value in form.items() if not _is_file(field)}


@router.post("", status_code=201, responses=shown(examples.DATASET, 201))
def upload_dataset(
    upload: Annotated[Upload, File()],
    files: Annotated[UploadedFiles, Depends(_files)],
    cleared: Annotated[set[str], Depends(_cleared)],
    use: Use,
    response: Response,
) -> Dataset:
    """Read a graph from files. New content under an old name makes a new version."""
    known = set(ReadOptions.model_fields)
    stated = upload.model_dump(include=known, exclude_none=True)
    options = ReadOptions(**dict.fromkeys(cleared & known) | stated)
    dataset = use.datasets.add(upload.name, files, options)
    response.headers["Location"] = f"/datasets/{dataset.dataset}"
    return dataset


@router.get("", responses=shown(examples.DATASETS))
def list_datasets(use: Use, page: Paged) -> Datasets:
    found = use.datasets.latest_of_each()
    following = page.next_offset(len(found))
    return Datasets(datasets=page.of(found), built_in=list(BUILT_IN), next_offset=following)


@router.get("/{name}/versions", responses=shown(examples.DATASET_VERSIONS))
def list_dataset_versions(name: str, use: Use, page: Paged) -> DatasetVersions:
    found = use.datasets.history(name)
    return DatasetVersions(versions=page.of(found), next_offset=page.next_offset(len(found)))


@router.get("/{name:path}", responses=shown(examples.DATASET))
def get_dataset(name: Name, use: Use) -> Dataset:
    """The profile of one version: by default the latest."""
    return use.datasets.get(name)


@router.delete("/{name:path}", status_code=204)
def remove_dataset(name: Name, use: Use) -> None:
    """Delete one version, or by default all. Refused while a model or a job needs any of them."""
    use.deleter.delete_dataset(name)
