"""The embedded models that ipse knows by name, and how to install them."""

from dataclasses import dataclass
from pathlib import Path

from ipse.models.download import cache_dir
from ipse.models.install import install_converted

_COMMON_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json")


@dataclass(frozen=True)
class KnownModel:
    name: str
    repo: str
    quantization: str
    converted_bytes: int
    window: int = 8192
    files: tuple[str, ...] = ("model.safetensors",)

    @property
    def path(self) -> Path:
        return cache_dir() / f"{self.name}.{self.quantization}.gguf"


DEFAULT_MODEL, FORMER_DEFAULT = "smollm3-3b", "smollm2-1.7b"
KNOWN_MODELS = {
    model.name: model
    for model in (
        KnownModel(
            DEFAULT_MODEL,
            "HuggingFaceTB/SmolLM3-3B",
            "Q4_0",
            1_890_000_000,
            window=65536,
            files=("model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"),
        ),
        KnownModel(FORMER_DEFAULT, "HuggingFaceTB/SmolLM2-1.7B-Instruct", "Q4_0", 1_020_000_000),
        KnownModel("smollm2-360m", "HuggingFaceTB/SmolLM2-360M-Instruct", "Q8_0", 390_000_000),
        KnownModel("smollm2-135m", "HuggingFaceTB/SmolLM2-135M-Instruct", "Q8_0", 150_000_000),
        KnownModel(
            "granite-350m",
            "ibm-granite/granite-4.0-350m",
            "Q8_0",
            380_000_000,
            window=32768,
            files=("chat_template.jinja", "model.safetensors"),
        ),
    )
}


def install(model: KnownModel) -> Path:
    """Return the model's GGUF file, downloading and converting it on first use."""

    def to_gguf(source: Path, target: Path) -> None:
        from ipse.models.convert import convert

        convert(source, target, model.name, model.quantization)

    files, purpose = (*_COMMON_FILES, *model.files), "the embedded chat model"
    install_converted(
        model.path, model.repo, files, to_gguf, size=model.converted_bytes, purpose=purpose
    )
    return model.path
