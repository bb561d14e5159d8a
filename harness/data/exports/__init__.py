"""These modules rewrite the exports of annotation tools with the field names that we read."""
