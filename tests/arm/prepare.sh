#!/usr/bin/env bash
# Usage: prepare.sh PIP DIRECTORY. Creates DIRECTORY/venv: conda-forge's linux-aarch64 Python under qemu-user, with
# aarch64 wheels of the device tests' dependencies. It needs no root, and writes only inside DIRECTORY.
set -euo pipefail
pip=$1
directory=$(realpath -m "$2")
prefix=$directory/python venv=$directory/venv
sysroot=$prefix/aarch64-conda-linux-gnu/sysroot
python_version=$(cat .python-version)

qemu=$(command -v qemu-aarch64) || { echo "qemu-aarch64 is missing; on Debian: apt-get install qemu-user" >&2; exit 2; }
command -v micromamba >/dev/null || { echo "micromamba is missing; see docs/target.md" >&2; exit 2; }

# The sysroot is glibc 2.28, the oldest that the wheels support.
rm -rf "$prefix" "$venv"
micromamba create --quiet --yes --no-pyc --root-prefix "$directory/mamba" --prefix "$prefix" --platform linux-aarch64 \
    --override-channels --channel conda-forge "python=$python_version.*=*_cp${python_version/./}" libstdcxx \
    sysroot_linux-aarch64=2.28

# onnxruntime crashes on the host's /proc/cpuinfo. qemu looks for a file under the sysroot first.
mkdir -p "$sysroot/proc" "$venv/bin"
for processor in $(seq 0 $(($(nproc --all) - 1))); do
    printf '%s\t: %s\n' processor "$processor" Features "fp asimd evtstrm crc32 cpuid" "CPU implementer" 0x41 \
        "CPU architecture" 8 "CPU variant" 0x0 "CPU part" 0xd03 "CPU revision" 4
    echo
done >"$sysroot/proc/cpuinfo"

# This script becomes sys.executable, so that child processes are emulated too.
cat >"$venv/bin/python" <<SCRIPT
#!/bin/sh
exec "$qemu" -cpu cortex-a53 -L "$sysroot" -0 "$venv/bin/python" "$prefix/bin/python$python_version" "\$@"
SCRIPT
chmod +x "$venv/bin/python"
printf 'home = %s\ninclude-system-site-packages = false\n' "$prefix/bin" >"$venv/pyvenv.cfg"

# pip runs natively and selects the wheels for the target, which is far faster than pip under emulation.
"$pip" install --quiet --disable-pip-version-check --no-compile --only-binary :all: \
    --target "$venv/lib/python$python_version/site-packages" --python-version "$python_version" \
    --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 '.[workstation]' aio-msgpack-rpc hypothesis pytest

# The checkout's sources replace the installed copies, so that an edit needs no new environment.
rm -rf "$venv/lib/python$python_version/site-packages"/dashreply{,_export,_training,_firmware}
printf '%s\n' "$PWD"/{device,export,training,firmware_stub} >"$venv/lib/python$python_version/site-packages/checkout.pth"
