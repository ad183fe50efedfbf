#!/usr/bin/env python3
"""Write one benchmark input to standard output:  generate.py SHAPE SIZE

estate   SIZE copies of a real 42-resource plan, each in its own module with its own ids
chain    SIZE replacements, each forced by the one before
set      one replacement, forced by one new element in a set of SIZE blocks
renames  SIZE objects that all change their address
secrets  SIZE sensitive values, each copied unmarked into an argument that forces replacement
log      a real debug log, repeated to SIZE megabytes
"""
import hashlib
import json
import re
import sys
from pathlib import Path

TESTDATA = Path(__file__).resolve().parent.parent / "testdata"
AWS_ID = re.compile(r"\b([a-z]+)-([0-9a-f]{8,17})\b")


def digest(*parts):
    return hashlib.sha1(repr(parts).encode()).hexdigest()


def moved_under(node, module):
    """A copy of `node` with every address in it prefixed."""
    if isinstance(node, list):
        return [moved_under(item, module) for item in node]
    moved = dict(node)
    for field in {"address", "previous_address", "module_address", "resource"} & node.keys():
        moved[field] = f"{module}.{node[field]}"
    for field in {"resources", "child_modules"} & node.keys():
        moved[field] = moved_under(node[field], module)
    return moved


def estate(size):
    seed = (TESTDATA / "aws-estate-five-problems/plan.json").read_text()
    lists: dict[str, list] = {"resource_changes": [], "resource_drift": [], "relevant_attributes": []}
    planned: list[dict] = []
    prior: list[dict] = []
    calls = {}
    for number in range(size):
        copy = json.loads(AWS_ID.sub(lambda id: f"{id[1]}-{digest(number, id[2])[:len(id[2])]}", seed))
        module = f"module.copy_{number}"
        for name, entries in lists.items():
            entries += moved_under(copy[name], module)
        for modules, values in ((planned, copy["planned_values"]), (prior, copy["prior_state"]["values"])):
            modules.append(moved_under(values["root_module"], module) | {"address": module})
        calls[f"copy_{number}"] = {"source": "./copy", "module": copy["configuration"]["root_module"]}
    # In the order in which Terraform writes them.
    return {
        "format_version": "1.2",
        "terraform_version": "1.15.5",
        "planned_values": {"root_module": {"child_modules": planned}},
        "resource_drift": lists["resource_drift"],
        "resource_changes": lists["resource_changes"],
        "prior_state": {"values": {"root_module": {"child_modules": prior}}},
        "configuration": {"root_module": {"module_calls": calls}},
        "relevant_attributes": lists["relevant_attributes"],
        "errored": False,
    }


def plan(changes):
    return {"format_version": "1.2", "terraform_version": "1.15.5", "errored": False, "resource_changes": changes}


def change(address, actions, before, after, **more):
    return {"address": address, "change": {"actions": actions, "before": before, "after": after, **more}}


def replace(address, path, before, after, unknown=()):
    mask = dict.fromkeys(("id", *unknown), True)
    return change(address, ["delete", "create"], before, after, after_unknown=mask, replace_paths=[[path]])


def chain(size):
    first = replace("x_link.n0", "size", {"id": digest(0), "size": 1}, {"size": 2})
    return plan([first] + [
        replace(f"x_link.n{n}", "parent", {"id": digest(n), "parent": digest(n - 1)}, {}, ["parent"])
        for n in range(1, size)
    ])


def large_set(size):
    rules = [{"cidr": f"10.{n >> 16}.{n >> 8 & 255}.{n & 255}/32", "port": 443} for n in range(size + 1)]
    before = [rule | {"rule_id": digest(rule)} for rule in rules[1:]]
    one = replace("x_firewall.all", "rule", {"id": "fw", "rule": before}, {"rule": rules[::-1]})
    one["change"]["after_unknown"]["rule"] = [{"rule_id": True}] * len(rules)
    return plan([one])


def renames(size):
    queue = lambda n: {"name": f"queue-{n}", "retention": 60, "tags": {"team": "core"}}
    return plan(
        [change(f"x_queue.q[{n}]", ["delete"], queue(n) | {"id": digest(n)}, None) for n in range(size)]
        + [change(f'x_queue.q["{digest(n)}"]', ["create"], None, queue(n)) for n in range(size)]
    )


def secrets(size):
    marks = {"before_sensitive": {"value": True}, "after_sensitive": {"value": True}}
    return plan(
        [change(f"x_secret.s[{n}]", ["no-op"], {"value": digest(n)}, {"value": digest(n)}, **marks) for n in range(size)]
        + [replace(f"x_job.j{n}", "run", {"run": f"start {n}"}, {"run": f"login {digest(n)}"}) for n in range(size)]
    )


def log(megabytes):
    seed = (TESTDATA / "proxmox-import-lost-blocks/debug.log").read_bytes()
    for _ in range(megabytes * 1_000_000 // len(seed)):
        sys.stdout.buffer.write(seed)


PLANS = {"estate": estate, "chain": chain, "set": large_set, "renames": renames, "secrets": secrets}

if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in (*PLANS, "log"):
        sys.exit(__doc__)
    shape, size = sys.argv[1], int(sys.argv[2])
    if shape == "log":
        log(size)
    else:
        sys.stdout.write(json.dumps(PLANS[shape](size), separators=(",", ":")))
