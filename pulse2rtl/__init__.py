"""Turns a file of detector pulses into a verified FPGA classifier."""
