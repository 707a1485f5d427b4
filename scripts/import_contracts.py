"""A kind of contract that import-linter lacks, for `.importlinter`."""

import sys

from grimp import ImportGraph
from importlinter import Contract, ContractCheck, fields, output


class StandardLibraryOnly(Contract):
    """`package` imports only itself, the standard library and the `also_allowed` modules."""

    package = fields.StringField()
    also_allowed = fields.StringField()

    def check(self, graph: ImportGraph, verbose: bool, **_: object) -> ContractCheck:
        package = str(self.package)
        inside = {package, *graph.find_descendants(package), *str(self.also_allowed).split()}
        strays = [
            f"{module} -> {imported}"
            for module in sorted(inside)
            for imported in graph.find_modules_directly_imported_by(module)
            if imported not in inside and imported not in sys.stdlib_module_names
        ]
        return ContractCheck(kept=not strays, metadata={"strays": strays})

    def render_broken_contract(self, check: ContractCheck) -> None:
        for stray in check.metadata["strays"]:
            output.print_error(stray)
