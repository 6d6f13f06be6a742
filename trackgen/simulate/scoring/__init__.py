"""How right a reconstruction is: against a simulation's truth, or against real genes."""
