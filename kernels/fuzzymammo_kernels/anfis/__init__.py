"""ANFIS: firing strengths of rules made of generalised bells, and their gradients. CPU only."""
