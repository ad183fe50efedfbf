#!/usr/bin/env python3
"""Write a git repository whose root module takes work to evaluate:  repository.py SERVICES FOLDER

Each service is one entry of a YAML file, and one module instance with two resources. The folder `live` also
gets a state, and a plan for an uncommitted edit that replaces one service in a hundred. 5,000 other files lie beside it.
"""
import json
import subprocess
import sys
from pathlib import Path

from generate import change, plan, replace

OTHER_FILES = 5000
ROOT = """locals {
  services = yamldecode(file("${path.module}/services.yaml"))
}

module "service" {
  source   = "./service"
  for_each = local.services

  name     = join("-", ["acme", each.value.team, each.key])
  settings = merge({ zone = "a", hours = 2 }, each.value)
}
"""
SERVICE = """variable "name" {}
variable "settings" {}

resource "example_disk" "this" {
  name = "${var.name}-data"
  zone = var.settings.zone
}

resource "example_queue" "this" {
  name    = var.name
  seconds = var.settings.hours * 3600
  tags    = { for key, value in var.settings : title(key) => tostring(value) }
}
"""


def is_edited(number: int) -> bool:
    return number % 100 == 0


def catalogue(size: int, edited: bool) -> str:
    zone = lambda number: "b" if edited and is_edited(number) else "a"
    return "".join(f"s{number}:\n  team: t{number % 7}\n  zone: {zone(number)}\n" for number in range(size))


def objects(number: int) -> dict[str, dict]:
    team = f"t{number % 7}"
    name, tags = f"acme-{team}-s{number}", {"Hours": "2", "Team": team, "Zone": "a"}
    return {
        "example_disk": {"id": f"disk-{number}", "name": f"{name}-data", "zone": "a"},
        "example_queue": {"id": f"queue-{number}", "name": name, "seconds": 7200, "tags": tags},
    }


def write(size: int, folder: Path) -> Path:
    """Returns the root module's folder."""
    files = {f"other/{number % 50}/{number}.tf": f"# {number}\n" for number in range(OTHER_FILES)}
    files |= {"live/main.tf": ROOT, "live/service/main.tf": SERVICE, "live/services.yaml": catalogue(size, False)}
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    git = ["git", "-C", str(folder), "-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Base"]):
        subprocess.run(git + command, check=True)
    stored, changes = [], []
    for number in range(size):
        module = f'module.service["s{number}"]'
        for kind, values in objects(number).items():
            instances, address = [{"attributes": values}], f"{module}.{kind}.this"
            stored.append({"module": module, "mode": "managed", "type": kind, "name": "this", "instances": instances})
            if kind == "example_disk" and is_edited(number):
                changes.append(replace(address, "zone", values, {"name": values["name"], "zone": "b"}))
            else:
                changes.append(change(address, ["no-op"], values, values))
    root = folder / "live"
    (root / "services.yaml").write_text(catalogue(size, True))
    (root / "state.json").write_text(json.dumps({"version": 4, "serial": 1, "lineage": "x", "resources": stored}))
    (root / "plan.json").write_text(json.dumps(plan(changes)))
    return root


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    print(write(int(sys.argv[1]), Path(sys.argv[2])))
