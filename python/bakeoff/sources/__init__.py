"""What a backend's steps use to describe a model to the driver; docs/adding-a-backend.md shows how."""
