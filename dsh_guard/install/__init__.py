"""The user's installation: the doctor, profiles, other plugins and the import of their settings."""
