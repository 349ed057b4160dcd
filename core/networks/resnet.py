"""ResNet-18 and ResNet-50, with the parameter names that published weights use."""

from torch import Tensor, nn
from torch.nn import functional


class _Block(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int, bottleneck: bool) -> None:
        super().__init__()
        shapes = [(inputs, width, 3, stride), (width, width, 3, 1)]
        if bottleneck:
            shapes = [(inputs, width, 1, 1), (width, width, 3, stride), (width, 4 * width, 1, 1)]
        for number, (before, after, kernel, step) in enumerate(shapes, start=1):
            self.add_module(f"conv{number}", nn.Conv2d(before, after, kernel, step, kernel // 2, bias=False))
            self.add_module(f"bn{number}", nn.BatchNorm2d(after))
        self.depth, self.outputs, self.downsample = len(shapes), shapes[-1][1], nn.Sequential()
        if stride > 1 or inputs != self.outputs:
            self.downsample.extend(
                [nn.Conv2d(inputs, self.outputs, 1, stride, bias=False), nn.BatchNorm2d(self.outputs)]
            )

    def forward(self, maps: Tensor) -> Tensor:
        shortcut = self.downsample(maps)
        for number in range(1, self.depth + 1):
            maps = getattr(self, f"bn{number}")(getattr(self, f"conv{number}")(maps))
            maps = (maps + shortcut if number == self.depth else maps).relu()
        return maps


class ResNet(nn.Module):
    """Pictures (batch, channels, h, w) to each stage's features, from a quarter of their size downwards."""

    def __init__(self, deep: bool, stages: int = 4, channels: int = 3, last_stride: int = 2) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(channels, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.widths: list[int] = []
        counts, inputs = (3, 4, 6, 3) if deep else (2, 2, 2, 2), 64
        for stage, stride in enumerate((1, 2, 2, last_stride)[:stages]):
            blocks = []
            for number in range(counts[stage]):
                blocks.append(_Block(inputs, 64 << stage, 1 if number else stride, deep))
                inputs = blocks[-1].outputs
            self.add_module(f"layer{stage + 1}", nn.Sequential(*blocks))
            self.widths.append(inputs)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        stages = [functional.max_pool2d(self.bn1(self.conv1(pictures)).relu(), 3, 2, 1)]
        for stage in range(len(self.widths)):
            stages.append(getattr(self, f"layer{stage + 1}")(stages[-1]))
        return stages[1:]
