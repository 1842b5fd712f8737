"""DETR (Carion et al., 2020), which detects the things of COCO's 80 classes."""
