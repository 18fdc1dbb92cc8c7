# SPDX-License-Identifier: MIT
"""Evidence, and the documents made of it. Each folder that uses this has a link to it."""
