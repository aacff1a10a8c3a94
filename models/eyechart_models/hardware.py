"""The device and precision that suit this machine, and why torch cannot use a GPU that it has."""

import ctypes
import gc
import re
import sys
import warnings

import torch

from eyechart.core.console import count
from eyechart.core.errors import BadInput
from eyechart.runner.devices import are_gpus_hidden, listed_gpus, read_driver

# A build for any minor version of CUDA runs on the first driver of its major version.
_OLDEST_DRIVER = {12: 525, 13: 580}


def choose_device(wanted: str) -> str:
    """`cuda` stands for all visible GPUs, over which accelerate spreads the model."""
    kind, _, index = wanted.partition(":")
    gpus = 0
    if kind in ("auto", "cuda"):
        _refuse_unusable_gpus(int(index) if index else None)
        gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if wanted == "auto":
        return "cuda" if gpus else "mps" if torch.backends.mps.is_available() else "cpu"
    if kind == "cuda" and int(index or 0) >= gpus:
        raise BadInput(
            f"backend.device={wanted}, but torch sees {count(gpus, 'GPU')}. Check nvidia-smi."
        )
    if wanted == "mps" and not torch.backends.mps.is_available():
        raise BadInput("backend.device=mps, but torch finds no Apple GPU. Use backend.device=cpu.")
    return wanted


def choose_dtype(wanted: str, device: str, saved_as: object) -> str:
    if wanted != "auto":
        return wanted
    if not device.startswith("cuda"):
        return "float32"  # most CPUs are slower in half precision
    if saved_as == torch.float16 or not torch.cuda.is_bf16_supported(including_emulation=False):
        return "float16"
    return "bfloat16"


def choose_kernels(device: str, dtype: str) -> None:
    if not device.startswith("cuda"):
        return
    # cuDNN's attention builds a plan for each new shape, and nearly every step here has one.
    torch.backends.cuda.enable_cudnn_sdp(False)
    if dtype == "float32":  # its convolutions would round to TF32
        torch.backends.fp32_precision = "ieee"  # type: ignore[attr-defined]
        # Without this, torch 2.11 keeps TF32 for cuDNN, and later ones raise if the flag is read.
        torch.backends.cudnn.allow_tf32 = False


def is_out_of_memory(error: Exception) -> bool:
    """On CPUs and Apple GPUs, and for cuBLAS's own memory, torch raises a plain RuntimeError."""
    signs = ("out of memory", "can't allocate memory", "cannot allocate memory", "alloc_failed")
    is_typed = isinstance(error, torch.OutOfMemoryError | MemoryError)
    return is_typed or any(sign in str(error).lower() for sign in signs)


def breaks_device(error: Exception) -> bool:
    """After a CUDA error, such as a device-side assert, every later call fails too."""
    return isinstance(error, torch.AcceleratorError) or "CUDA error" in str(error)


def release_memory() -> None:
    gc.collect()
    if torch.cuda.is_available():
        torch.cuda.empty_cache()


def trim_heap() -> None:
    """glibc keeps the gaps that freed tensors leave, although larger ones cannot use them."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _refuse_unusable_gpus(only: int | None) -> None:
    """Left alone, torch warns and goes on: on the CPU if CUDA does not start, and until the first
    kernel if its build lacks a GPU's architecture. `only` is the GPU that is wanted."""
    if are_gpus_hidden():
        return
    try:
        # is_available() gives no reason, and after vLLM's import it only counts the GPUs.
        with warnings.catch_warnings(action="ignore"):  # of missing kernels, which are named below
            torch.cuda.init()
    except Exception as error:  # an AssertionError in a build without CUDA
        cause = _why_cuda_fails(str(error).strip().partition("\n")[0] or type(error).__name__)
    else:
        cause = _missing_kernels(only)
    if cause:
        raise BadInput(f"Cannot use {cause}\nTo run on the CPU instead, set backend.device=cpu.")


def _why_cuda_fails(failure: str) -> str:
    """Names the GPUs, the cause and the remedy; or nothing, if the machine has no GPU."""
    driver = read_driver()
    if driver is None:  # a container may be given GPUs without nvidia-smi
        if not (found := re.search(r"too old \(found version (\d+)\)", failure)):
            return ""
        major, minor = divmod(int(found[1]) // 10, 100)  # CUDA writes 12.4 as 12040
        return _old_driver("this machine's GPU", f"supports only CUDA {major}.{minor}", major)
    if driver.failure:
        remedy = "Have the driver repaired, so that nvidia-smi lists the GPU."
        if "mismatch" in driver.failure:
            remedy = "The driver's library and its kernel module differ; after an update, reboot."
        return (
            "this machine's GPU: its NVIDIA driver does not work. "
            f"nvidia-smi fails with: {driver.failure}.\n{remedy}"
        )
    if not driver.gpus:
        return ""
    names = ", ".join(sorted(set(driver.gpus)))
    gpus = f"this machine's {'GPUs' if len(driver.gpus) > 1 else 'GPU'} ({names})"
    if not torch.version.cuda:
        return (
            f"{gpus}: torch {torch.__version__} was built without CUDA.\n"
            f"Install a CUDA build of torch that suits NVIDIA driver {driver.version}."
        )
    branch = int(driver.version.partition(".")[0])
    if "too old" in failure or branch < _OLDEST_DRIVER.get(_cuda_of_torch(), 0):
        newest = max((cuda for cuda, first in _OLDEST_DRIVER.items() if first <= branch), default=0)
        return _old_driver(gpus, f"is version {driver.version}", newest)
    listed = listed_gpus()
    hint = f"CUDA_VISIBLE_DEVICES={','.join(listed)}" if listed else "that this job may use it"
    return (
        f"{gpus}: CUDA {torch.version.cuda} does not start on NVIDIA driver {driver.version}. "
        f"torch says: {failure.rstrip('.')}.\nCheck {hint}, or ask the machine's administrator."
    )


def _old_driver(gpus: str, found: str, newest_cuda: int) -> str:
    cuda = _cuda_of_torch()
    needed = _OLDEST_DRIVER.get(cuda)
    has_other_build = min(_OLDEST_DRIVER) <= newest_cuda < cuda
    return (
        f"{gpus}: its NVIDIA driver is too old. The driver {found}, and "
        f"torch {torch.__version__} is built for CUDA {torch.version.cuda}, which needs "
        + (f"driver {needed} or newer" if needed else f"a driver for CUDA {cuda}")
        + ".\nUpdate the driver"
        + (f", or install a torch built for CUDA {newest_cuda}." if has_other_build else ".")
    )


def _missing_kernels(only: int | None) -> str:
    built = torch.cuda.get_arch_list() if torch.version.cuda else []  # ROCm names them otherwise
    for index in range(torch.cuda.device_count()) if built else ():
        major, minor = torch.cuda.get_device_capability(index)
        if only in (None, index) and not any(_runs_on(each, 10 * major + minor) for each in built):
            return (
                f"GPU {index}, {torch.cuda.get_device_name(index)}: it has compute "
                f"capability {major}.{minor} (sm_{major}{minor}), and torch {torch.__version__} is "
                f"built only for {', '.join(built)}.\nInstall a torch built for this GPU, or leave "
                "the GPU out of CUDA_VISIBLE_DEVICES."
            )
    return ""


def _runs_on(architecture: str, gpu: int) -> bool:
    """Machine code (sm_80) runs on later GPUs of its generation, and PTX (compute_80) on all
    later GPUs. A final a, as in sm_90a, means that GPU alone, and an f its generation."""
    built = int(re.sub(r"\D", "", architecture))
    if architecture.endswith("a"):
        return gpu == built
    is_portable = architecture.startswith("compute") and not architecture.endswith("f")
    return gpu >= built and (is_portable or gpu // 10 == built // 10)


def _cuda_of_torch() -> int:
    return int((torch.version.cuda or "0").partition(".")[0])
