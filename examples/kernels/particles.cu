struct Particle {
    float x, y, z;
    float vx, vy, vz;
    float mass, charge;
};

// Its constants are doubles, which is a common slip.
// kerncast: grid=8192 block=128 n=1048576 resident
__global__ void fall(Particle *all, float dt, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    float z = all[i].z;
    float vz = all[i].vz;
    for (int step = 0; step < 8; step++) {
        vz -= 9.81 * dt;
        z += 0.5 * vz * dt;
    }
    all[i].z = z;
    all[i].vz = vz;
}
