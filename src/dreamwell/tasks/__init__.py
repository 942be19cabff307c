"""The one seam for models: tasks go out, checked answers come back, and a budget stands between."""
