"""Small networks, their training and their bundled weights. Only this package imports torch."""

from .architectures import mlp, small_cnn, small_resnet
from .bundled import best_world_net, fashion_logits, world_logits, world_nets
from .corruptions import corrupt
from .logitnorm import LogitNormLoss
from .policies import (
    View,
    crop_and_flip,
    expanded_policy,
    rand_augment,
    standard_policy,
    sub_policy_pool,
)
from .saving import load_tta, save_tta
from .store import load_net
from .training import predict_logits, train
from .views import predict_tta, predict_views

__all__ = [
    "LogitNormLoss",
    "View",
    "best_world_net",
    "corrupt",
    "crop_and_flip",
    "expanded_policy",
    "fashion_logits",
    "load_net",
    "load_tta",
    "mlp",
    "predict_logits",
    "predict_tta",
    "predict_views",
    "rand_augment",
    "save_tta",
    "small_cnn",
    "small_resnet",
    "standard_policy",
    "sub_policy_pool",
    "train",
    "world_logits",
    "world_nets",
]
