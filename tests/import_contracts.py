"""An import-linter contract that takes its tasks from the registry."""

from importlinter import Contract, ContractCheck, fields, output

from conditions.registry import SCRIPTS


def homes(name, script):
    return f"conditions.{name}", f"analysis.{name}", f"experiments.{script}", f"experiments.support.{name}"


class TasksStayApart(Contract):
    """A task's modules are imported by that task alone. Any task may import a family, which several tasks share."""

    families = fields.ListField(subfield=fields.StringField())

    def check(self, graph, verbose):
        def owner(module):
            for name, script in (SCRIPTS | {family: family for family in self.families}).items():
                if any(f"{module}.".startswith(f"{home}.") for home in homes(name, script)):
                    return name
            return None

        broken = [
            f"{importer} -> {module}"
            for module in sorted(filter(owner, graph.modules))
            for importer in sorted(graph.find_modules_that_directly_import(module))
            if owner(importer) != owner(module) and not (owner(module) in self.families and owner(importer))
        ]
        return ContractCheck(kept=not broken, metadata={"imports": broken})

    def render_broken_contract(self, check):
        for line in check.metadata["imports"]:
            output.print_error(line)
