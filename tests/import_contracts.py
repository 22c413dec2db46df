"""Import-linter contracts that take their tasks from the registry."""

from importlinter import Contract, ContractCheck, output

from conditions.registry import FAMILIES, IMPORTERS, SCRIPTS, modules_of
from conditions.study.lab_code import MAY_IMPORT, is_within


def owner(module):
    """The task or family that a module belongs to, if any."""
    for name in (*SCRIPTS, *FAMILIES):
        if any(is_within(module, home) for home in modules_of(name).values()):
            return name
    return None


class ListsBrokenImports(Contract):
    def check(self, graph, verbose):
        broken = [
            f"{importer} -> {module}"
            for importer in sorted(graph.modules)
            for module in sorted(graph.find_modules_directly_imported_by(importer))
            if not self.allows(importer, module)
        ]
        return ContractCheck(kept=not broken, metadata={"imports": broken})

    def render_broken_contract(self, check):
        for line in check.metadata["imports"]:
            output.print_error(line)


class TasksStayApart(ListsBrokenImports):
    """A task's modules are imported by that task alone. Any task may import a family, which several tasks share."""

    def allows(self, importer, module):
        if owner(module) in FAMILIES:
            return bool(owner(importer))
        return owner(module) in (None, owner(importer)) or IMPORTERS.get(owner(module)) == importer


class TasksImportWhatALabMay(ListsBrokenImports):
    """The one exception is `launch`, with which a script runs by itself. A copy leaves those lines out."""

    def allows(self, importer, module):
        is_ours = module.partition(".")[0] in ("analysis", "conditions", "experiments")
        if not (owner(importer) and is_ours):
            return True
        is_launch = module == "experiments.cli" and importer == modules_of(owner(importer))["procedure"]
        return module in MAY_IMPORT or bool(owner(module)) or is_launch
