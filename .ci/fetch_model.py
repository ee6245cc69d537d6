"""Downloads a model in the shape that `ollama create` imports. Usage: fetch_model.py REPO FOLDER"""

import json
import shutil
import sys
from pathlib import Path

from huggingface_hub import snapshot_download


def flatten_pooling(folder: Path) -> None:
    """Ollama needs an embedder's pooling settings, but loses the subfolder that holds them."""
    config, modules = folder / "config.json", folder / "modules.json"
    pooling = json.loads((folder / "1_Pooling/config.json").read_text())
    config.write_text(json.dumps(json.loads(config.read_text()) | pooling))
    modules.write_text(modules.read_text().replace('"1_Pooling"', '"."'))
    shutil.rmtree(folder / "1_Pooling")


if __name__ == "__main__":
    target = Path(sys.argv[2])
    snapshot_download(
        sys.argv[1],
        local_dir=target,
        allow_patterns=["*.json", "*.txt", "model.safetensors"],
        ignore_patterns=["onnx/*", "openvino/*"],
    )
    if (target / "1_Pooling").exists():
        flatten_pooling(target)
