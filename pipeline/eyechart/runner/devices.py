"""Which share of the work is this command's, which GPUs the machine has, and which of them each
worker gets. NVIDIA's driver is asked, since asking torch would take seconds."""

import os
import re
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from eyechart.core.console import count
from eyechart.core.digests import digest_bytes
from eyechart.core.errors import BadInput
from eyechart.core.settings import Devices, Settings

Environment = dict[str, str]
# A worker must not take itself for one of the launcher's ranks, as transformers and vLLM would.
_OF_A_LAUNCHER = re.compile(
    r"(LOCAL_|GROUP_|ROLE_)?(RANK|WORLD_SIZE)|MASTER_(ADDR|PORT)|TORCHELASTIC_.*|ACCELERATE_.*"
)
PCI_DEVICES = Path("/sys/bus/pci/devices")
_NVIDIA, _DISPLAY_CLASS = "0x10de", "0x03"
_SECONDS_TO_ANSWER = 120  # it wakes each GPU in turn
# Exit statuses of nvidia-smi. A cluster's CPU nodes often have it, from the GPU nodes' image.
_NO_GPU = 6
_NO_DRIVER = (9, 12)  # the kernel module is not loaded, or its library is missing


@dataclass(frozen=True)
class Shard:
    index: int = 0
    count: int = 1
    is_rank: bool = False  # all run at once, under accelerate launch or torchrun

    def has(self, name: str) -> bool:
        """A digest decides, so that no machine needs to know what another has seen."""
        return (
            self.count == 1 or int(digest_bytes(name.encode())[:8], 16) % self.count == self.index
        )


def own_shard(settings: Settings) -> Shard:
    if settings.shards:
        return Shard(settings.shard or 0, settings.shards)
    rank, world = (os.environ.get(name, "") for name in ("RANK", "WORLD_SIZE"))
    if rank.isdigit() and world.isdigit() and int(rank) < int(world) > 1:
        return Shard(int(rank), int(world), is_rank=True)
    return Shard()


def devices_of(settings: Settings, of_every_rank: bool = False) -> Devices:
    """The devices that were asked for. Under a launcher they are this rank's GPUs, or those of all
    the ranks on this machine."""
    if not own_shard(settings).is_rank:
        return settings.devices
    if settings.devices:
        raise BadInput("The launcher has given each rank its GPU. Leave devices= out.")
    gpus = settings.backend.cards
    if of_every_rank:
        return int(os.environ.get("LOCAL_WORLD_SIZE", 1)) * gpus
    first = int(os.environ.get("LOCAL_RANK", 0)) * gpus
    return tuple(range(first, first + gpus)) if visible_gpus() else None


def worker_environments(devices: Devices, gpus_each: int, device: str) -> list[Environment]:
    base = {key: value for key, value in os.environ.items() if not _OF_A_LAUNCHER.fullmatch(key)}
    if devices is None and gpus_each == 1:
        return [base]
    gpus = visible_gpus() if device in ("auto", "cuda") else []
    if not gpus:
        if not isinstance(devices, int) or gpus_each > 1 or device not in ("auto", "cpu"):
            raise BadInput(_why_no_gpus(device))
        threads = max(1, len(os.sched_getaffinity(0)) // devices)
        return [{"OMP_NUM_THREADS": str(threads)} | base] * devices
    if devices == "all":
        devices = len(gpus)
    indices = devices if isinstance(devices, tuple) else tuple(range(devices or gpus_each))
    if max(indices) >= len(gpus) or len(set(indices)) < len(indices):
        raise BadInput(f"devices= names GPUs {indices}, and 0 to {len(gpus) - 1} are visible.")
    if len(indices) % gpus_each:
        raise BadInput(
            f"{count(len(indices), 'device')} cannot be split into groups of "
            f"backend.cards={gpus_each}. Change one of the two."
        )
    groups = (indices[at : at + gpus_each] for at in range(0, len(indices), gpus_each))
    return [base | {"CUDA_VISIBLE_DEVICES": ",".join(gpus[i] for i in each)} for each in groups]


def visible_gpus() -> list[str]:
    """The GPUs as CUDA_VISIBLE_DEVICES spells them."""
    if (listed := listed_gpus()) is not None:
        return listed
    driver = read_driver()
    return [str(index) for index in range(len(driver.gpus))] if driver else []


def _why_no_gpus(device: str) -> str:
    driver = read_driver() if device in ("auto", "cuda") else None
    cause = f"with backend.device={device} no GPU is used"
    if driver and driver.failure:
        cause = f"nvidia-smi cannot list them: {driver.failure}"
    return (
        f"devices= or backend.cards asks for GPUs, and {cause}. "
        "On a CPU, devices=N starts N workers."
    )


@dataclass(frozen=True)
class Driver:
    version: str = ""
    gpus: tuple[str, ...] = ()  # their names
    failure: str = ""  # of nvidia-smi, unless the machine only has no GPU


def read_driver() -> Driver | None:
    """Returns None if nvidia-smi is not installed."""
    query = ["nvidia-smi", "--query-gpu=driver_version,name", "--format=csv,noheader"]
    try:
        done = subprocess.run(
            query, capture_output=True, text=True, errors="replace", timeout=_SECONDS_TO_ANSWER
        )
    except OSError:  # also for the empty file that a container's runtime leaves in an image
        return None
    except subprocess.TimeoutExpired:
        return Driver(failure=f"no answer in {_SECONDS_TO_ANSWER} s")
    if rows := re.findall(r"(?m)^(\d+\.[\d.]+), (.+)$", done.stdout):
        return Driver(rows[0][0], tuple(name.strip() for _, name in rows))
    if done.returncode in (0, _NO_GPU) or (done.returncode in _NO_DRIVER and not _has_gpu()):
        return Driver()
    said = "; ".join(filter(None, map(str.strip, (done.stdout + done.stderr).splitlines())))
    return Driver(failure=said[:300].rstrip(".") or f"exit status {done.returncode}")


def listed_gpus() -> list[str] | None:
    """The GPUs in CUDA_VISIBLE_DEVICES, or None if it is unset. CUDA reads it up to the first entry
    that is no GPU's number or id, such as -1 or Slurm's NoDevFiles."""
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return None
    entries = (entry.strip() for entry in listed.split(","))
    return list(takewhile(re.compile(r"\d|GPU-|MIG-").match, entries))


def are_gpus_hidden() -> bool:
    return listed_gpus() == []


def _has_gpu() -> bool:
    """The bus lists a GPU even if no driver has loaded."""
    for device in PCI_DEVICES.glob("*"):
        with suppress(OSError):
            vendor, kind = ((device / name).read_text() for name in ("vendor", "class"))
            if vendor.startswith(_NVIDIA) and kind.startswith(_DISPLAY_CLASS):
                return True
    return False
