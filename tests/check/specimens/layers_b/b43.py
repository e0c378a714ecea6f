import numpy as np


class QuanLianJie:
    """全连接层 (无偏置)"""

    def __init__(self, shuru, shuchu, xuexilv=0.05):
        self.quanzhong = np.random.normal(0.0, shuru ** -0.5, (shuru, shuchu))
        self.xuexilv = xuexilv

    def qianxiang(self, x):
        self.x = x
        return x.dot(self.quanzhong)

    def fanxiang(self, wucha):
        shangceng = wucha.dot(self.quanzhong.T)
        self.quanzhong -= self.xuexilv * self.x.T.dot(wucha)
        return shangceng


ceng = QuanLianJie(2, 1)
data = np.array([[1, 0], [0, 1], [1, 1]])
for i in range(100):
    ceng.fanxiang(ceng.qianxiang(data) - np.array([[2], [3], [5]]))
print("权重:", ceng.quanzhong)
