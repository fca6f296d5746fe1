"""Install micromamba into the given folder, for machines that have no conda installer."""

import asyncio
import sys

import rattler


async def install(prefix: str) -> None:
    packages = await rattler.solve(["conda-forge"], ["micromamba"], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(packages, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1]))
