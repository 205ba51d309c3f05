"""Starts MPI jobs that stay on this machine, for the tests and the benchmark of h5prism-mpi."""

import fcntl
import os
import socket
import struct
import subprocess
import sys

ENVIRONMENT = {
    # MPICH.
    "HYDRA_LAUNCHER": "fork",
    "HYDRA_RMK": "user",
    "HYDRA_IFACE": "lo",
    "UCX_TLS": "self,sm",
    # Open MPI. In a user namespace, every user is root.
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_orte_execute_quiet": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
}


def keep_to_loopback():
    """Runs this script again where loopback is the only network, because launchers listen on every address.

    Returns False if the system does not allow that.
    """
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        unshare = ["unshare", "--user", "--map-root-user", "--net"]
        if os.environ.get("H5PRISM_UNSHARED") or subprocess.run([*unshare, "true"]).returncode != 0:
            return False
        os.execvpe(
            unshare[0], [*unshare, sys.executable, "-B", *sys.argv], os.environ | {"H5PRISM_UNSHARED": "1"}
        )
    if os.environ.get("H5PRISM_UNSHARED"):
        set_flags, is_up = 0x8914, 1
        with socket.socket() as handle:
            fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", is_up))
    os.environ.update(ENVIRONMENT)
    return True


def launch(mpirun, commands):
    """The words that start one rank for each command."""
    words = [mpirun]
    for command in commands:
        words += ["-n", "1", *map(str, command), ":"]
    return words[:-1]


def accounted(command, record):
    """The command in a shell that then writes to `record` what it read and how much CPU time it took."""
    return [
        "bash",
        "-c",
        '"$@"; status=$?; { cat /proc/$$/io; times; } >"$0"; exit $status',
        record,
        *command,
    ]


def read_account(record):
    """The bytes and the CPU seconds in such a record."""
    with open(record) as file:
        lines = file.read().replace(",", ".").splitlines()
    spans = [span.rstrip("s").split("m") for span in lines[-1].split()]
    return int(lines[0].split()[1]), sum(60 * int(minutes) + float(seconds) for minutes, seconds in spans)
