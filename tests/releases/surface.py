"""What a program can be written against: names, routes, commands, tasks and the API's schema.

`tests.releases.store` records it for each release. Every name without an underscore is in it.
"""

import ast
import inspect
from argparse import _SubParsersAction
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from django.core.management import get_commands, load_command_class
from django.urls import URLResolver, get_resolver
from drf_spectacular.generators import SchemaGenerator

PACKAGES = ("agreements", "cxr_site", "evals", "labels", "reconcile")
TRAINING_EXTRA = ("onnx", "torch", "transformers")


def describe():
    return {
        "modules": modules(),
        "routes": routes(),
        "commands": commands(),
        "tasks": tasks(),
        "api": api(),
    }


def imported(name):
    """None for a module that needs the `train` extra, where that is not installed."""
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        if error.name not in TRAINING_EXTRA:
            raise
        return None


def arguments(value):
    """Each as its kind, its name, and "=" if it may be left out. None if it is not called."""
    if not (inspect.isclass(value) or inspect.isroutine(value) or hasattr(value, "__wrapped__")):
        return None
    try:
        parameters = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):
        return None
    marks = {"VAR_POSITIONAL": "*", "VAR_KEYWORD": "**", "KEYWORD_ONLY": ":"}
    return " ".join(
        f"{marks.get(p.kind.name, '')}{p.name}{'' if p.default is p.empty else '='}"
        for p in parameters
    )


def named(module, dotted):
    value = module
    for name in dotted.split("."):
        # A form's or serializer's fields leave the class, and a dataclass's may never be on it.
        for declared in "declared_fields", "_declared_fields", "declared_filters":
            if value is not module and name in (getattr(value, declared, None) or ()):
                return None
        if inspect.isclass(value) and not hasattr(value, name):
            if any(name in vars(base).get("__annotations__", ()) for base in value.__mro__):
                return None
            return inspect.getattr_static(value, name)
        value = getattr(value, name)
    return value


def modules():
    found = {}
    for spec in filter(None, map(find_spec, PACKAGES)):
        root = Path(spec.origin).parent
        for path in sorted(root.rglob("*.py")):
            name = ".".join(path.relative_to(root.parent).with_suffix("").parts)
            name = name.removesuffix(".__init__")
            if ".migrations" in name or "._" in name or not (module := imported(name)):
                continue
            names = [*_defined(ast.parse(path.read_bytes())), *getattr(module, "__all__", ())]
            found[name] = {each: arguments(named(module, each)) for each in names}
    return found


def _defined(parent, prefix=""):
    for node in parent.body:
        targets = getattr(node, "targets", [getattr(node, "target", node)])
        for target in (each for t in targets for each in getattr(t, "elts", [t])):
            name = getattr(target, "id", None) or getattr(target, "name", "_")
            if not name.startswith("_") and name != "Meta":
                yield prefix + name
                if isinstance(node, ast.ClassDef):
                    yield from _defined(node, f"{prefix}{name}.")


def routes(resolver=None, prefix="", namespace=""):
    found = []
    for each in (resolver or get_resolver()).url_patterns:
        path = prefix + str(each.pattern)
        if isinstance(each, URLResolver):
            inner = f"{namespace}{each.namespace}:" if each.namespace else namespace
            found += routes(each, path, inner)
        else:
            found.append(f"{path} {namespace}{each.name or ''}")
    return sorted(set(found))


def commands():
    found = []
    for name, app in get_commands().items():
        if app.partition(".")[0] in PACKAGES:
            found += _flags(name, load_command_class(app, name).create_parser("cxr", name))
    return sorted(set(found))


def _flags(command, parser):
    yield command
    for action in parser._actions:
        if isinstance(action, _SubParsersAction):
            for name, subparser in action.choices.items():
                yield from _flags(f"{command} {name}", subparser)
            continue
        for flag in action.option_strings or [action.dest.upper()]:
            yield f"{command} {flag}"
            yield from (f"{command} {flag} {choice}" for choice in action.choices or ())


def tasks():
    from cxr_site.celery import app

    app.loader.import_default_modules()
    return sorted(name for name in app.tasks if not name.startswith("celery."))


def api():
    """A line for each thing that a client may send or read, and for each that it must send."""
    schema = SchemaGenerator().get_schema(public=True)
    offered, required = set(), set()

    def walk(node, where, sent, seen=()):
        if reference := node.get("$ref"):
            if reference not in seen:
                component = schema["components"]["schemas"][reference.rpartition("/")[2]]
                walk(component, where, sent, (*seen, reference))
            return
        offered.update(f"{where} = {value}" for value in node.get("enum", ()))
        if "type" in node:
            offered.add(f"{where}: {node['type']}")
        for name, field in node.get("properties", {}).items():
            walk(field, f"{where}.{name}", sent, seen)
            if sent and name in node.get("required", ()) and not field.get("readOnly"):
                required.add(f"{where}.{name}")
        for part in (*node.get("allOf", ()), *node.get("oneOf", ()), node.get("items")):
            if part:
                walk(part, where, sent, seen)

    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            where = f"{method} {path}"
            offered.add(f"{where} {operation['operationId']}")
            for parameter in operation.get("parameters", ()):
                walk(parameter["schema"], f"{where} ?{parameter['name']}", True)
                if parameter.get("required"):
                    required.add(f"{where} ?{parameter['name']}")
            for kind, body in operation.get("requestBody", {}).get("content", {}).items():
                walk(body["schema"], f"{where} {kind} body", True)
            for code, response in operation["responses"].items():
                if code.startswith("2") or path.endswith("/cycles/"):  # refusals are all alike
                    for kind, body in response.get("content", {}).items():
                        walk(body["schema"], f"{where} {kind} {code}", False)
    return {"offered": sorted(offered), "required": sorted(required)}
