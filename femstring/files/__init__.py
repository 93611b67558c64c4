"""Files: models, meshes and results."""
