"""Public models, downloaded on first use."""

from dashreply.errors import DashreplyError


def download_file(repository: str, name: str) -> str:
    """Return the local path of the file `name` from the Hugging Face `repository`."""
    from huggingface_hub import hf_hub_download

    try:
        return str(hf_hub_download(repository, name))
    except OSError as error:
        raise DashreplyError(f"the model {repository} could not be downloaded") from error
