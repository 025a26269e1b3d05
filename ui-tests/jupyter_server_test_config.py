"""A Jupyter server for the UI tests. It has no token, so never use it for anything else."""

import os
import tempfile
from pathlib import Path

from jupyterlab.galata import configure_jupyter_server

c = get_config()  # noqa: F821
configure_jupyter_server(c)
c.ServerApp.ip = "127.0.0.1"
c.ServerApp.allow_root = True
c.JupyterNotebookApp.expose_app_in_browser = True
c.LabApp.news_url = None
c.LabApp.check_for_updates_class = "jupyterlab.NeverCheckForUpdate"
c.LabApp.extension_manager = "readonly"

# The server and its kernels take the extension and the package from this checkout.
checkout = Path(__file__).resolve().parents[1]
extensions = tempfile.mkdtemp(prefix="metacell-lab-test-")
Path(extensions, "metacell-lab").symlink_to(checkout / "metacell_lab" / "labextension")
c.LabServerApp.extra_labextensions_path = [c.LabServerApp.extra_labextensions_path, extensions]
os.environ["PYTHONPATH"] = str(checkout)
