"""What a built folder holds for other flows: scripts, templates, a plain bench, host code and a README."""

from pulse2rtl.codegen.export.files import export_files

__all__ = ["export_files"]
