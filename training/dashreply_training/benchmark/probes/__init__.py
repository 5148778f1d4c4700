"""Scripts that are measured as child processes. They import no workstation package."""
