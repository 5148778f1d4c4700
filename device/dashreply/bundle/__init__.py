"""The bundle file format: sections, tables and ONNX models."""
