"""Models fitted at export, and conversion to ONNX."""
