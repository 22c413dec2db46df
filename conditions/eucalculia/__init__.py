"""What the two Eucalculia modes share. The trainer's design is by Alberto Flaño Lombardo."""
