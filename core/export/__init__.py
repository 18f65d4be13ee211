"""Taking a model away as one ONNX file."""
