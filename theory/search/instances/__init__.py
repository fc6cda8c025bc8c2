"""The search for exact matrices at which given formulas hold. Floats propose; the kernel checks."""
