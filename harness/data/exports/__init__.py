"""The exports of annotation tools and sites, rewritten with the field names that we read."""
