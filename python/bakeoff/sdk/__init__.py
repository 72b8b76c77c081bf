"""Code that bakeoff's own backends share. It is not a public interface."""
