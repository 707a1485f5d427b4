"""The tables and figures of EBM-Net's sections 6 and 7, for any version."""
