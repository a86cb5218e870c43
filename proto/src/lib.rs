//! What a Muster RTI and its federates say to each other.
