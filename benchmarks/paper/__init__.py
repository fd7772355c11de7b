"""The experiments of the CONTaiNER paper (https://aclanthology.org/2022.acl-long.439/)."""
